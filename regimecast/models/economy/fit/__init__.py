"""Makes the calibrations from a public FRED-MD file, with the model's own code."""
