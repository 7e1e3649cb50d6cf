"""Too slow for the large test."""
print(sum(range(int(input()) + 1)))
