"""What the kernels are written in: decorators, records, SIMD lanes and fast arithmetic."""
