"""The observer study of Freytag et al. 2014, sections 4.2 and 4.4."""

#: Each level's name, and the size of its codebook if it has one.
LEVELS: dict[str, int | None] = {
    "32 words": 32,
    "128 words": 128,
    "512 words": 512,
    "2048 words": 2048,
    "unquantized": None,
    "original": None,
}
#: An optional level beside the paper's six: 2048 words, in places guessed from their histogram.
HISTOGRAM = "histogram"
#: Every level that a study can have.
ALL_LEVELS = (HISTOGRAM, *LEVELS)
