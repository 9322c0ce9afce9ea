"""Result files and trade files, read as the tools and people write them."""
