from vibenb.store.git import head_at as head_at
