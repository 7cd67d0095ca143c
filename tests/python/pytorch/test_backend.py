"""torch.compile with Tegula behaves as eager does."""

import copy
import gc

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import tegula
from pytorch import architectures
from pytorch.helpers import assert_close, check, compiled, small_gpt2
from tegula.torch import counts


def held_bytes():
    gc.collect()
    tegula.trim_memory()
    return tegula.memory_in_use()


def network():
    layers = nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(128, 16), nn.LayerNorm(16), nn.GELU())


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.float16])
@torch.no_grad()
def test_float_types(dtype):
    model, x = network().eval().to(dtype), torch.randn(2, 3, 8, 8, dtype=dtype)
    tolerance = 16 * torch.finfo(dtype).eps
    assert_close(compiled(model)(x), model(x), rtol=tolerance, atol=tolerance)


def test_integers_and_booleans():
    def function(x, y):
        return x // y, x % y, (x > y) ^ (x == 2), (x.to(torch.uint8) >> 1).sum()

    check(function, torch.arange(-9, 9), torch.tensor([[3], [-4]], dtype=torch.int32))


@torch.no_grad()
def test_strides_in_and_out():
    model, x = nn.Conv2d(3, 4, 3), torch.randn(2, 3, 6, 6).to(memory_format=torch.channels_last)
    assert check(model, x).stride() == model(x).stride()
    y = torch.randn(6, 8)
    check(lambda a, b, c: a * b + c, y[:, ::2], y.T[2:6].T, y[0, :4].expand(6, 4))


@torch.no_grad()
def test_parameters_are_read_live():
    model, x = network().eval(), torch.randn(2, 3, 8, 8)
    fast = compiled(model)
    fast(x)
    model.load_state_dict(network().state_dict())
    model[5].weight.data.mul_(2)
    assert_close(fast(x), model(x))
    assert counts["programs"] == 1


@torch.no_grad()
def test_live_weights_are_not_copied():
    model, before = nn.Linear(1024, 1024), held_bytes()
    fast = compiled(model)
    fast(torch.randn(25, 1024))
    assert 0 < held_bytes() - before < model.weight.nbytes / 8


@torch.no_grad()
def test_frozen_specialisations_share_large_weights():
    model, before = nn.Linear(4096, 4200), held_bytes()
    fast = compiled(model, dynamic=True, freeze=True)
    for rows in (2, 3, 9):
        x = torch.randn(rows, 4096)
        assert_close(fast(x), model(x))
    assert held_bytes() - before < 1.1 * model.weight.nbytes


@torch.no_grad()
def test_frozen_instances_have_their_own_weights_while_they_live():
    def call(model, x):
        return model(x)

    fast, x = compiled(call, freeze=True), torch.randn(2, 64)
    models = [nn.Linear(64, 2048) for _ in range(2)]
    for i in (0, 1, 0, 1):
        assert_close(fast(models[i], x), models[i](x))
    assert counts["programs"] == 2
    held = held_bytes()
    models.pop()
    assert held_bytes() < held
    models.append(nn.Linear(64, 2048))
    assert_close(fast(models[1], x), models[1](x))


@pytest.mark.parametrize("step", [1, 2])
def test_inputs_are_mutated_and_outputs_alias_them(step):
    def append(cache, position, row):
        cache.index_copy_(0, position, row)
        return cache[:, 1:], cache.sum()

    storage = torch.zeros(4, 3 * step)
    cache, row = storage[:, ::step], torch.ones(1, 3)
    view, total = compiled(append)(cache, torch.tensor([2]), row)
    assert total == 3 and storage.sum() == 3 and cache[2].tolist() == [1, 1, 1]
    assert view.data_ptr() == cache[:, 1:].data_ptr()


def test_outputs_that_alias_each_other():
    def function(x):
        y = x + 1
        return y, y.T[1]

    whole, column = check(function, torch.zeros(2, 3))
    column.fill_(7)
    assert whole[:, 1].tolist() == [7, 7]


def test_changing_shapes_and_integers_share_one_program():
    def function(x, n):
        y = torch.cat([x, x[: n - 1] * n]).reshape(-1, 2).cumsum(0)
        return F.pad(y, (0, 0, n, 0)).mean(0) + torch.arange(n).sum(), x[-n:].softmax(0)

    fast = compiled(function, dynamic=True)
    for rows, n in [(7, 3), (9, 5), (12, 4)]:
        x = torch.randn(rows, 6)
        assert_close(fast(x, n), function(x, n))
    assert counts["programs"] == 1


@torch.no_grad()
def test_images_of_changing_size():
    def function(x, w):
        y = F.max_pool2d(F.conv2d(x, w, stride=2), 2, ceil_mode=True)
        y = F.interpolate(y, scale_factor=2.0) + F.interpolate(y, scale_factor=2.0, mode="bilinear")
        return F.adaptive_avg_pool2d(F.conv_transpose2d(y, w, stride=2), 2)

    fast, w = compiled(function, dynamic=True), torch.randn(4, 3, 3, 3) / 4
    for x in (torch.randn(2, 3, 17, 20), torch.randn(5, 3, 22, 15)):
        assert_close(fast(x, w), function(x, w))


@pytest.mark.filterwarnings("ignore:Tegula has no lowering")
def test_pools_whose_windows_follow_a_changing_size():
    x = torch.randn(2, 3, 7, 9)
    check(lambda x: F.adaptive_avg_pool2d(x, (3, None)), x, dynamic=True)
    check(
        lambda x: F.interpolate(x, scale_factor=0.6, mode="area") + 1,
        x,
        dynamic=True,
        fallback=True,
    )
    check(
        lambda x: F.max_pool2d(x, x.shape[2:], return_indices=True)[1] + 1,
        x,
        dynamic=True,
        fallback=True,
    )


def test_branches_and_loops():
    def function(x, index):
        y = torch.cond(x.sum() > 0, lambda x: x[index] * 2, lambda x: x[:2].cos(), (x,))
        start = torch.zeros((), dtype=torch.int64), y
        return torch.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 1.5), start)[1]

    x = torch.rand(5)
    for sign in (1, -1):
        check(function, x * sign, torch.tensor([4, 0]))
    check(function, -x, torch.tensor([9, 0]))
    with pytest.raises(IndexError):
        compiled(function)(x, torch.tensor([9, 0]))


def gradients(model, run, *inputs):
    run(*inputs).square().sum().backward()
    return [p.grad for p in model.parameters()], list(model.buffers())


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (network, (4, 3, 8, 8)),
        (lambda: nn.TransformerEncoderLayer(16, 2, 24, dropout=0, batch_first=True), (2, 9, 16)),
        (
            lambda: nn.Sequential(
                nn.Conv2d(4, 6, 3, stride=2, padding=2, dilation=2, groups=2),
                nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
                nn.ConvTranspose2d(6, 4, 3, stride=2, output_padding=1, groups=2),
                nn.AdaptiveAvgPool2d((3, 2)),
            ),
            (2, 4, 12, 11),
        ),
    ],
)
def test_training(make, shape):
    model, x = make(), torch.randn(shape)
    twin = copy.deepcopy(model)
    assert_close(gradients(model, compiled(model), x), gradients(twin, twin, x))
    assert counts["programs"] == 2


def grouped_product_of_transformers(x, matrices, ends):
    return torch.ops.transformers.grouped_mm_fallback(x, matrices, ends)


@pytest.mark.parametrize("product", [torch._grouped_mm, grouped_product_of_transformers])
def test_grouped_products_and_their_gradients(product):
    import transformers.integrations.moe  # noqa: F401

    def results(function, x, ends):
        y = function(x, matrices, torch.tensor(ends, dtype=torch.int32))
        return y, torch.autograd.grad(y.square().sum(), (x, matrices))

    matrices = (torch.randn(4, 8, 12) / 8).requires_grad_()
    fast = compiled(lambda *operands: product(*operands))
    for ends in ([4, 4, 20, 24], [0, 0, 0, 24], [8, 292, 292, 300]):
        x = torch.randn(ends[-1], 8, requires_grad=True)
        assert_close(results(fast, x, ends), results(product, x, ends))


def test_a_grouped_product_by_runs_of_columns():
    ends = torch.tensor([4, 4, 16], dtype=torch.int32)
    check(lambda a, b: torch._grouped_mm(a, b, ends), torch.randn(3, 5, 8), torch.randn(8, 16))


@pytest.mark.parametrize("name", ["mixtral", "convnext"])
def test_architectures(name):
    architectures.compare(*architectures.make(name))
    assert counts["runs"] == 1


def test_dropout_is_random_and_follows_the_seed():
    fast, x = compiled(lambda x: F.dropout(x, 0.25) + 1), torch.full((4000,), 3.0)
    torch.manual_seed(1)
    first, second = fast(x), fast(x)
    torch.manual_seed(1)
    assert torch.equal(fast(x), first) and not torch.equal(first, second)
    assert first.unique().tolist() == [1, 5] and 900 < (first == 1).sum() < 1100


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        (lambda x, i: F.embedding(i, x), -1),
        (lambda x, i: F.embedding(i, x), 4),
        (lambda x, i: x[i], -5),
        (lambda x, i: x.gather(1, i[None]), 3),
        (lambda x, i: x.index_put([i], x[0]), 4),
        (lambda x, i: 7 // i, 0),
    ],
)
def test_bad_indices_raise_as_in_eager(function, bad):
    x = torch.randn(4, 3)
    check(function, x, torch.tensor([1, 2]))
    with pytest.raises((IndexError, RuntimeError)) as in_eager:
        function(x, torch.tensor([1, bad]))
    with pytest.raises(in_eager.type, match="aten::"):
        compiled(function)(x, torch.tensor([1, bad]))


def test_fallback():
    def function(x):
        return torch.special.i0(torch.special.i0(x / 9) + 1) * 2

    x = torch.randn(5)
    with pytest.warns(UserWarning, match="aten::i0") as caught:
        check(function, x, fallback=True)
    assert sum("aten::i0" in str(warning.message) for warning in caught) == 1
    with pytest.raises(Exception, match="no lowering for aten::i0"):
        compiled(function)(x)


@pytest.mark.filterwarnings("ignore:Tegula has no lowering")
def test_sizes_that_depend_on_data():
    for x in (
        torch.tensor([1.0, -2, 3]),
        torch.tensor([-1.0, -2, -3]),
        torch.tensor([1.0, -2, -3]),
    ):
        check(lambda x: (x[x > 0] * 2).exp().sum() + x, x, fallback=True)


@pytest.mark.filterwarnings("ignore:Tegula has no lowering")
def test_an_eager_op_that_belies_its_traced_shape_is_caught():
    @torch.library.custom_op("tegula_test::shorten", mutates_args=())
    def shorten(x: torch.Tensor) -> torch.Tensor:
        return x[:1].clone()

    shorten.register_fake(torch.empty_like)
    with pytest.raises(tegula.Error, match=r"shorten gave torch.float32\[1\]"):
        compiled(lambda x: shorten(x) + 1, fallback=True)(torch.ones(9))


def test_unknown_options_are_refused():
    with pytest.raises(Exception, match="unknown option 'frozen'"):
        compiled(torch.sin, frozen=True)(torch.ones(2))


@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_generation(cache):
    model, prompt = small_gpt2(), torch.randint(99, (1, 5))
    settings = {"max_new_tokens": 12, "do_sample": False, "cache_implementation": cache}
    wanted = model.generate(prompt, **settings)
    model.forward = compiled(model.forward)
    assert torch.equal(model.generate(prompt, **settings), wanted)
    assert counts["runs"] == 12 and counts["programs"] <= 3


def test_generation_runs_in_flat_memory():
    """The default cache has another shape at each token."""
    model, prompt = small_gpt2(), torch.randint(99, (1, 5))
    model.forward = compiled(model.forward)
    held = []
    for count in (80, 80, 240):
        model.generate(prompt, max_new_tokens=count, do_sample=False)
        held.append(held_bytes())
    assert max(held) < 1.1 * held[0]
