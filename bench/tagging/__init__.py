"""The benchmarks of `wsdist pos`, which bench/pos runs."""
