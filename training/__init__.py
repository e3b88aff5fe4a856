"""Training, evaluation, WaveSim, evolution, benchmarks and the real-engine link."""
