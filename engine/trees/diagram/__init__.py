"""What a tree's diagram says and where its nodes go, without any drawing."""
