"""What every other part needs: errors, progress, safe writes, the cache and name tables."""
