"""A study of an earlier release is compared with what today's rules would give."""
