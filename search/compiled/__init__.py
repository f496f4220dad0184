"""What the compiled code stands on: a safe cache (`jit`) and a vector number type (`lanes`)."""
