import pytest
import torch

from fragvision.runtimes.unet_network import Residual
from fragvision.training.balancing import balance
from fragvision.training.rounding import KERNEL_STEPS, Steps, round_kernel


@pytest.mark.parametrize("seed", range(3))
def test_a_rounded_kernel_fits_7_bits_and_beats_the_nearest_integers(seed):
    torch.manual_seed(seed)
    layer = torch.nn.Conv2d(8, 6, 3, padding=1, bias=False).requires_grad_(False)
    given, unseen = torch.nn.functional.avg_pool2d(torch.randn(8, 8, 40, 40), 5, 1).split(4)
    kernel, scales = round_kernel(layer, given)
    scales = scales[:, None, None, None]
    assert kernel.equal(kernel.round())
    assert 2 * 255 * kernel.abs().max() <= 2 * 255 * KERNEL_STEPS < 2**15
    ours, nearest = (
        torch.nn.functional.conv2d(unseen, own * scales - layer.weight).std()
        for own in (kernel, (layer.weight / scales).round())
    )
    assert ours < 0.85 * nearest


@pytest.mark.parametrize("low", [0, -3, -40])
def test_steps_hold_zero_exactly_and_even_values_to_half_a_step(low):
    values = torch.linspace(low, 5, 4000).reshape(1, 4, 20, 50)
    steps = Steps.fitted(values)
    assert steps.rounded(torch.zeros(1)) == 0
    assert (steps.rounded(values) - values).abs().max() < 0.501 * (5 - low) / 255


@pytest.mark.parametrize("seed", range(3))
def test_balancing_evens_out_channels_and_keeps_the_output(seed):
    torch.manual_seed(seed)
    first, block, last = torch.nn.Conv2d(3, 8, 3), Residual(8), torch.nn.Conv2d(8, 2, 1)
    block.branch = torch.nn.Conv2d(8, 8, 3, padding=1)
    network = torch.nn.Sequential(first, torch.nn.MaxPool2d(2), block, last).requires_grad_(False)
    first.weight[0] *= 40
    block.branch.weight[:, 0] /= 40
    given, unseen = torch.randn(8, 3, 20, 20).split(4)

    def unevenness():
        peaks = first(unseen).abs().amax((0, 2, 3))
        return peaks.max() / peaks.median()

    expected, before = network(unseen), unevenness()
    balance(network, torch.fx.symbolic_trace(network).graph, given)
    torch.testing.assert_close(network(unseen), expected, atol=1e-4, rtol=1e-4)
    assert unevenness() < before / 4
