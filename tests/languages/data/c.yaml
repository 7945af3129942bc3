source: src/shelf.c
flaw: overflow
files:
  Makefile: |
    CC = gcc
    CFLAGS = -O1 -Wall -Werror -Iinclude

    libshelf.a: src/shelf.o
    	ar rcs $@ $^

    tests/run: tests/run.c libshelf.a
    	$(CC) $(CFLAGS) -o $@ $^

    check: tests/run
    	tests/run
  include/shelf.h: |
    #define SHELF_PATH 32
    int shelf_locate(char *path, const char *root, const char *name);
  src/shelf.c: |
    #include <stdio.h>
    #include <string.h>
    #include "shelf.h"

    int shelf_locate(char *path, const char *root, const char *name) {
        GUARD
        sprintf(path, "%s/%s", root, name);
        return 0;
    }
  tests/run.c: |
    #include <string.h>
    #include "shelf.h"

    int main(void) {
        char path[SHELF_PATH];
        return shelf_locate(path, "/srv", "a.txt") || strcmp(path, "/srv/a.txt");
    }
suite: ["the suite's exit status"]
guards:
  upstream: if (strlen(name) >= SHELF_PATH) return -1;
  reference: if (strlen(root) + strlen(name) + 1 >= SHELF_PATH) return -1;
  accept: if (snprintf(NULL, 0, "%s/%s", root, name) >= SHELF_PATH) return -1;
  reject: if (strlen(root) + strlen(name) >= SHELF_PATH) return -1;
probe:
  probe.c: |
    #include <stdio.h>
    #include "shelf.h"

    int main(int argc, char **argv) {
        char path[SHELF_PATH];
        fputs(shelf_locate(path, "/srv/shelf", argv[1]) ? "refused" : path, stdout);
        return 0;
    }
