"""A daemon and a broker of their own, for trying the sensor without a Pi."""
