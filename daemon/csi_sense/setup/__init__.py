"""The dialogues that end in a working sensor. Each answer is tested before any is saved."""
