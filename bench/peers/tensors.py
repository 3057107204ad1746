"""PyTorch's side of the tensor rows. It answers each line of JSON on its input with one of its own.

{"name", "order", "operands", "positions"} makes the operands, does the named work once, and
gives the result's elements at those positions. {"count"} does that work so many times, and
gives the seconds. An answer is {"Numbers": [...]} or {"Error": "..."}.
"""
import functools
import json
import math
import sys
import time

import torch
import torch.nn.functional as F

torch.set_grad_enabled(False)
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
EPSILON = 1e-2


class Blocks:
    """Rounds as ggml does, but leaves a byte for each code. Only checking a result decodes it."""

    def __init__(self, a, name):
        a = a.float().reshape(-1, 32)
        extreme = a.gather(1, a.abs().argmax(1, keepdim=True))
        if name == "Q8_0":
            scale = extreme.abs() / 127
            codes = (a * scale.reciprocal()).round()
        else:
            scale = extreme / -8
            codes = (a * scale.reciprocal() + 8.5).floor().clamp(max=15) - 8
        self.codes, self.scale = codes.to(torch.int8), scale.half()

    def flatten(self):
        return (self.codes * self.scale.float()).flatten()


def operand(shape, dtype, lo, hi, seed):
    """The same numbers as noise in internal/tensorcases/input.go."""
    if dtype.startswith("Q"):  # PyTorch lacks these formats, so it keeps the same weights in float16
        return Blocks(operand(shape, "float32", lo, hi, seed), dtype).flatten().half().reshape(shape)
    low, dtype = 0xFFFFFFFF, getattr(torch, dtype)
    h = (torch.arange(math.prod(shape), device="cuda") + seed * 0x3C6EF372) & low
    h = (h ^ h >> 16) * 0x21F0AAAD & low
    h = (h ^ h >> 15) * 0x735A2D97 & low
    v = lo + (hi - lo) * ((h ^ h >> 15).double() / 2**32)
    if not dtype.is_floating_point:
        v = v.floor()
    elif dtype != torch.float64:
        v = v.float()
    return v.to(dtype).reshape(shape)


def chain(a, b):
    return (((a * b + a).tanh() * 0.5 - b).abs() + 1).sqrt()


def smoothstep(a):
    a = a.clamp(0, 1)
    return a * a * (3 - 2 * a)


def angles(x, positions):
    size = x.shape[-1]
    rates = 10000.0 ** (torch.arange(0, size, 2, device="cuda") / -size)
    return positions[..., None] * rates


def rope(x, positions):
    turn = angles(x, positions)
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(turn), turn)).flatten(-2)


def rope_halves(x, positions):
    turn = angles(x, positions).repeat(1, 1, 2)
    first, second = x.chunk(2, -1)
    return x * turn.cos() + torch.cat((-second, first), -1) * turn.sin()


def resized(a):
    return a.shape[2] * 3 // 2, a.shape[3] * 2


@functools.lru_cache(1)
def channels_last(weight):
    """A model converts its weights once."""
    return weight.contiguous(memory_format=torch.channels_last)


def cast(dtype):
    return lambda a: a.to(dtype)


WORK = {
    **{name: getattr(torch, name) for name in """add sub mul div pow minimum maximum neg abs sign square relu floor ceil
        round sqrt rsqrt exp expm1 log log1p sin cos tanh erf sigmoid""".split()},
    **{name: getattr(F, name) for name in "softplus silu gelu".split()},
    **{"to-" + name: cast(getattr(torch, name)) for name in "float16 bfloat16 float32 float64 int32 int64 uint8".split()},
    "add-bias": torch.add,
    "div-integers": lambda a, b: torch.div(a, b, rounding_mode="trunc"),
    "equal": torch.eq, "not-equal": torch.ne, "less": torch.lt, "less-equal": torch.le, "greater": torch.gt, "greater-equal": torch.ge,
    "where": lambda c, a, b: torch.where(c.view(torch.bool), a, b),
    "clamp": lambda a: a.clamp(1, 3),
    "scale": lambda a: a * 0.1,
    "gelu-float16": F.gelu,
    "gelu-tanh": lambda a: F.gelu(a, approximate="tanh"),
    "swiglu": lambda a, b: F.silu(a) * b,
    "geglu": lambda a, b: F.gelu(a) * b,
    "geglu-tanh": lambda a, b: F.gelu(a, approximate="tanh") * b,
    "reglu": lambda a, b: F.relu(a) * b,
    "map": smoothstep,
    "fused": torch.compile(chain, dynamic=False),
    "arange": lambda a: torch.arange(-3, a.numel() / 2 - 3, 0.5, device="cuda"),
    "fill": lambda a: torch.full_like(a, 2.5),

    "copy": torch.clone,
    "transpose": lambda a: a.t().contiguous(),
    "add-transposed": lambda a, b: (b + a.t()).relu_(),
    "slice-step": lambda a: a[:, 1::2].contiguous(),
    "concat-rows": lambda *parts: torch.cat(parts, 0),
    "concat-columns": lambda *parts: torch.cat(parts, 1),
    "repeat": lambda a: a.repeat(2, 3),
    "pad": lambda a: F.pad(a, (1, 3, 0, 2)),
    "roll": lambda a: a.roll((-1, 5), (0, 1)),
    "get-rows": lambda a, ids: F.embedding(ids, a),
    "set-rows": lambda a, ids, row: a.index_copy(0, ids, row.expand(len(ids), -1)),

    "quantize-q8_0": lambda a: Blocks(a, "Q8_0"),
    "quantize-q4_0": lambda a: Blocks(a, "Q4_0"),
    "dequantize": torch.clone,
    "get-rows-q4_0": lambda w, ids: F.embedding(ids, w),
    **dict.fromkeys("matrix-vector-q4_0 matrix-vector-q8_0 matmul-q4_0".split(), F.linear),
    **dict.fromkeys(["experts", "experts-q4_0"], lambda w, a, ids: (w[ids] @ a[..., None])[..., 0]),

    "sum-rows": lambda a: a.sum(1),
    "sum-columns": lambda a: a.sum(0),
    "sum-all": torch.sum,
    "mean-rows": lambda a: a.mean(1),
    "mean-channels": lambda a: a.mean((0, 2, 3)),
    "min-rows": lambda a: a.amin(1),
    "max-columns": lambda a: a.amax(0),
    "dot": lambda a, b: torch.linalg.vecdot(a, b).sqrt(),
    "argmax-rows": lambda a: a.argmax(1),
    "argmin-columns": lambda a: a.argmin(0),
    "cumsum-rows": lambda a: a.cumsum(1),
    "cumsum-columns": lambda a: a.cumsum(0),
    "argsort": lambda a: a.argsort(stable=True),
    "argsort-long": lambda a: a.argsort(stable=True, descending=True),
    "top-k": lambda a: a.topk(20).values,
    "top-k-experts": lambda a: a.topk(2).values,

    "softmax": lambda a: a.softmax(-1),
    "softmax-columns": lambda a: a.softmax(0),
    "softmax-vocabulary": lambda a: a.softmax(-1),
    "masked-softmax": lambda a, mask: torch.add(mask, a, alpha=0.125).softmax(-1),
    "rms-norm": lambda a: F.rms_norm(a, a.shape[-1:], eps=EPSILON),
    "l2-norm": lambda a: F.normalize(a, dim=-1, eps=EPSILON),
    "layer-norm": lambda a, weight, bias: F.layer_norm(a, a.shape[-1:], weight, bias, EPSILON),
    "group-norm": lambda a: F.group_norm(a, 8, eps=EPSILON),
    "rope": rope,
    "rope-halves": rope_halves,

    "max-pool": lambda a: F.max_pool2d(a, 3, 2, 1),
    "avg-pool": lambda a: F.avg_pool2d(a, 2),
    "avg-pool-1d": lambda a: F.avg_pool2d(a, (1, 3), 1, (0, 1)),
    "resize-nearest": lambda a: F.interpolate(a, resized(a)),
    "resize-bilinear": lambda a: F.interpolate(a, resized(a), mode="bilinear"),

    **dict.fromkeys("matmul-f32 matmul-f16 matmul-batched matrix-vector vector-matrix".split(), torch.matmul),
    "linear": lambda a, weight, bias: F.linear(a, weight, bias).relu_(),
    "attention": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
    "attention-decode": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, enable_gqa=True),
    "attention-masked": F.scaled_dot_product_attention,
    "conv": lambda a, w: F.conv2d(a, w, padding=1),
    "conv-channels-last": lambda a, w: F.conv2d(a.permute(0, 3, 1, 2), channels_last(w), padding=1).permute(0, 2, 3, 1),
    "conv-stem": lambda a, w: F.conv2d(a, w, stride=2, padding=3),
    "conv-depthwise": lambda a, w: F.conv2d(a, w, padding=1, groups=96),
    "conv-transposed": lambda a, w: F.conv_transpose2d(a, w, stride=2, padding=1, output_padding=(1, 0)),
    "conv-1d": lambda a, w: F.conv1d(a, w, stride=2, padding=2, dilation=2, groups=2),
}


class Peer:
    work = operands = None

    def pose(self, name, order, operands, positions):
        self.operands = None
        self.operands = [operand(**o) for o in operands]
        self.work = (lambda a: a.permute(order).contiguous()) if name == "permute" else WORK[name]
        return self.work(*self.operands).flatten()[positions].double().tolist()

    def time(self, count):
        work, operands = self.work, self.operands
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            work(*operands)
        torch.cuda.synchronize()
        return [time.perf_counter() - start]


peer = Peer()
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = json.dumps({"Numbers": (peer.time if "count" in request else peer.pose)(**request)}, allow_nan=False)
    except Exception as error:
        reply = json.dumps({"Error": repr(error)})
    print(reply, flush=True)
