"""The records that all layers share: data set, expression matrix, scores, edge table, prior and note."""
