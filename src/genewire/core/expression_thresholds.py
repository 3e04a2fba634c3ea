"""The levels from which a regulator counts as expressed, in a count table and in a signature alike."""

MIN_EXPRESSED_CELL_MEAN = 0.01  # normalized counts per cell, which is about the fraction of cells with a read
MIN_EXPRESSED_BULK_MEAN = 2.0  # normalized counts per sample
MIN_EXPRESSED_LOG2_CPM = -2.0  # 5 reads in 20 million, at which edgeR gives a gene without reads about -3
