"""Numerical routines that know nothing of fruit: filters, matching, and compiled kernels."""
