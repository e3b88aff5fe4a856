"""WaveSim: guns scored on recorded battles."""
