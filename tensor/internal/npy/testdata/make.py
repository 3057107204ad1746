"""Writes this directory's files. Each holds 0, 1, 2 and so on, in row-major order."""
import numpy as np


def save(name, dtype, shape, version=None, order="C"):
    array = np.arange(int(np.prod(shape))).reshape(shape).astype(dtype, order=order)
    with open(name + ".npy", "wb") as file:
        np.lib.format.write_array(file, array, version)


for dtype in ["float16", "float32", "float64", "int32", "int64", "uint8", "bool", "complex64"]:
    save(dtype, dtype, (2, 3))
save("scalar", "float32", ())
save("empty", "float32", (2, 0))
save("vector", "int32", (5,))
save("version2", "float32", (2, 3), version=(2, 0))
save("version3", "float32", (2, 3), version=(3, 0))
save("big-endian", ">f8", (2, 3))
save("fortran", "uint8", (2, 3), order="F")
save("structured", [("a", "f4")], (2,))
