"""Checks examples/convnet against PyTorch in float64: convnet -save FILE && python3 convnet.py FILE"""
import sys

import torch.nn.functional as F
from safetensors.torch import load_file

w = {name: t.double() for name, t in load_file(sys.argv[1]).items()}


def convolve(layer, x, **options):
    return F.conv2d(x, w[layer + ".weight"], w[layer + ".bias"], padding=1, **options)


x = F.max_pool2d(convolve("stem", w["images"]).relu(), 2)
x = F.gelu(F.group_norm(convolve("down", x, stride=2), 4))
x = x + F.silu(convolve("mix", x, groups=32))
want = F.linear(x.mean((2, 3)), w["head.weight"], w["head.bias"]).softmax(-1)

error = (w["probabilities"] - want).abs().max().item()
print("PyTorch's last image:", ", ".join("%.7f" % p for p in want[-1]))
print("greatest difference: %.2g" % error)
sys.exit(0 if error < 1e-6 else 1)
