"""The templates of training configs."""
