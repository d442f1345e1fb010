"""The designs and procedures of three published studies, for bench/reproduce.py."""
