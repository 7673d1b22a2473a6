"""From windows of speech to vectors that lie close together for one voice."""
