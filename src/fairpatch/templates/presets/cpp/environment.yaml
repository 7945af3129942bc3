extends: c
