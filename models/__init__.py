"""The shipped int8 models, with their default prototypes and cards."""
