"""Follows uninitialised data, by deriving from each function a version that also computes which bits are undefined.

Every memory has a shadow with a set bit for each bit that nothing wrote. No record has to say how its lanes flow.
"""
