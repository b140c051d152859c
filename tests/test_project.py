def test_every_name_that_asc_lists_exists():
    import asc

    assert all(getattr(package, name) is not None for package in (asc, asc.adv) for name in package.__all__)
