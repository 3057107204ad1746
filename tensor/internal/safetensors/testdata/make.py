"""Writes sample.safetensors. Each tensor holds 0, 1, 2 and so on."""
import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

types = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64, np.int32, np.int64, np.uint8, np.bool_]
tensors = {np.dtype(t).name: np.arange(6).reshape(2, 3).astype(t) for t in types}
tensors["scalar"] = np.zeros((), np.float32)
tensors["empty ü"] = np.zeros((2, 0), np.float32)
save_file(tensors, "sample.safetensors", metadata={"format": "np"})
