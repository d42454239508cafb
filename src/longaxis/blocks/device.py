"""Where arrays live: in NumPy's memory, or on a device of an array-API library."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longaxis.errors import InputError


class Device(NamedTuple):
    library: str  # By name, so that a fitted estimator can be pickled.
    where: Any

    @classmethod
    def of(cls, array: Any) -> Device:
        import array_api_compat

        namespace = array_api_compat.array_namespace(array)
        return cls(namespace.__name__, array_api_compat.device(array))

    @classmethod
    def named(cls, device: Any) -> Device:
        """From a name such as `"cuda:1"`, or a library's own object for a device."""
        library = type(device).__module__.partition(".")[0]
        if isinstance(device, str):
            library = next((name for name in ("torch", "cupy") if find_spec(name)), "")
            if not library:
                raise InputError("device= needs PyTorch or CuPy. Install one of them.")
        try:
            xp = import_module(library)
            if library == "cupy":
                number = int(device.partition(":")[2] or 0) if isinstance(device, str) else device
                with xp.cuda.Device(number):
                    return cls.of(xp.empty(0))
            return cls.of(xp.empty(0, device=device))
        except (AssertionError, AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"Device {device!r} cannot be used ({error}). Name another.") from None

    def __reduce__(self) -> str | tuple[Any, ...]:
        return "HOST" if self is HOST else (Device, tuple(self))

    @property
    def xp(self) -> Any:
        return np if self is HOST else import_module(self.library)

    def put(self, array: Any) -> Any:
        """An array on this device, from one that is here already or on the host."""
        if self is HOST or not isinstance(array, np.ndarray):
            return array
        # PyTorch takes neither read-only memory nor negative strides.
        usable = array.flags.writeable and min(array.strides, default=0) >= 0
        return self.xp.asarray(array if usable else array.copy(), device=self.where)

    def get(self, array: Any) -> NDArray[Any]:
        """A NumPy array, from one on this device."""
        if isinstance(array, np.ndarray):
            return array
        if self.library.startswith("array_api_compat"):
            from array_api_compat import to_device

            return np.asarray(to_device(getattr(array, "detach", lambda: array)(), "cpu"))
        return np.require(np.from_dlpack(array), requirements="W")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        if self is HOST:
            return np.empty(shape, dtype)
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype.name), device=self.where)

    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any:
        if self is HOST:
            return array.astype(dtype, copy=False)
        return self.xp.astype(array, getattr(self.xp, dtype.name), copy=False)

    def has_true_single(self) -> bool:
        """Whether float32 products keep all their digits just now. TF32 and autocast do not."""
        if self is HOST:
            return True
        # cuBLAS is free to use TF32 for large products only, so believe the switches first.
        if os.environ.get("CUPY_TF32", "0") != "0" and self.library.endswith("cupy"):
            return False
        if self.library.endswith("torch"):
            switches = import_module("torch").backends.cuda.matmul
            if getattr(switches, "fp32_precision", None) == "tf32":
                return False
        xp, fine = self.xp, 1 + 2.0**-20
        ones = xp.ones((2, 256, 256), dtype=xp.float32, device=self.where)
        spike = xp.eye(256, dtype=xp.float32, device=self.where) * fine
        return bool(xp.all(xp.astype(ones @ spike, xp.float64) == fine))

    def multiply(self, left: Any, right: Any, out: Any) -> None:
        """Write a product of arrays on this device into one that is here too, or on the host."""
        if self is HOST:
            np.matmul(left, right, out=out)
        else:
            out[...] = self.get(left @ right) if isinstance(out, np.ndarray) else left @ right


HOST = Device("numpy", "cpu")
