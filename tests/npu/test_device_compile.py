import pytest
import torch
import torch_npu  # noqa: F401


def model(x):
    return (x.exp() + torch.ones(3, device=x.device) + x.new_zeros(3)).sum()


def torchair_backend():
    import torchair
    from torchair.configs.compiler_config import CompilerConfig

    config = CompilerConfig()
    config.experimental_config.frozen_parameter = True
    assert config.experimental_config.frozen_parameter is True
    return torchair.get_npu_backend(compiler_config=config)


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()


@pytest.mark.parametrize("backend", ["inductor", "npu", "npugraph_ex", torchair_backend])
def test_a_compiled_function_gives_the_eager_result_and_gradient(backend):
    x = torch.linspace(-1, 1, 3, device="npu", requires_grad=True)
    result = torch.compile(model, backend=backend() if callable(backend) else backend, fullgraph=True)(x)
    result.backward()
    assert torch.equal(result, model(x))
    assert torch.equal(x.grad, x.exp())


def test_dynamo_traces_the_program_and_not_the_device():
    graphs = []

    def record(graph, inputs):
        graphs.append([node.name for node in graph.graph.nodes if node.op.startswith("call")])
        return graph.forward

    @torch.compile(backend=record)
    def with_a_break(x):
        y = x.exp()
        return y.sin() if len(repr(y)) else y

    with_a_break(torch.ones(2, device="npu"))
    assert [len(graph) for graph in graphs] == [1, 1]


def test_factories_can_still_be_scripted():
    with pytest.warns(Warning, match="script"):
        assert torch.jit.script(model)(torch.zeros(3)).item() == 6
