"""numba functions over arrays. Pictures are C-contiguous uint8 unless a kernel says otherwise."""
