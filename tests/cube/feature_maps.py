"""Feature maps as img2col reads them, with PyTorch as the reference for unfolding."""

from dataclasses import dataclass

import numpy as np
import torch

from tests.cube.rig import c0


@dataclass(frozen=True)
class Window:
    size: tuple[int, int] = (3, 3)
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    pads: tuple[int, int, int, int] = (0, 0, 0, 0)

    def arguments(self, image):
        """In the order of `LoadData3DParamsV2`, as one array for the kernel to read."""
        channels, height, width = image.shape
        fields = [*self.pads, height, width, channels, *self.stride[::-1], *self.size[::-1], *self.dilation[::-1]]
        return np.array(fields, np.int32)

    def padded(self, image, value=0.0):
        return torch.nn.functional.pad(torch.from_numpy(image.astype(np.float64))[None], self.pads, value=value)

    def unfolded(self, image, value=0.0):
        """A row for each window, with its columns in the cube's order."""
        rows = torch.nn.functional.unfold(self.padded(image, value), self.size, self.dilation, 0, self.stride)[0].T
        return by_plane(rows.numpy().reshape(len(rows), len(image), *self.size), c0(image.dtype))


def by_plane(array, width):
    """Flatten each CHW item plane by plane, channels fastest; the last plane may be narrow."""
    planes = [array[:, first : first + width] for first in range(0, array.shape[1], width)]
    return np.concatenate([plane.transpose(0, 2, 3, 1).reshape(len(array), -1) for plane in planes], axis=1)


def in_l1_order(image):
    flat = by_plane(image[None], c0(image.dtype))[0]
    return np.pad(flat, (0, -flat.size % c0(image.dtype)))
