"""Sleeps, and so uses no CPU time."""
import time

time.sleep(3600)
