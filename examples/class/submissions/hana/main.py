"""Does not compile."""
print "55"
