languages: [c, cpp]
markers: [configure.ac, configure.in]
rank: 3

layouts:
  - name: Automake's tests
    when: {Makefile.am: &tested '\bTESTS\s*\+?=', "*/Makefile.am": *tested, "*/*/Makefile.am": *tested}
    finds_tests: true
    run: automake-tap > $REPORT
    report: tap
  - name: make check, of which only the exit status counts
    when: {Makefile.in: '(?m)^check\s*:', Makefile.am: &local '(?m)^check(-local)?\s*:', "*/Makefile.am": *local}
    run: make check
    report: exit-status
  - name: make test, of which only the exit status counts
    when: {"Makefile.[ai][mn]": '(?m)^test\s*:'}
    run: make test
    report: exit-status

environment:
  apt: [autoconf, autoconf-archive, automake, autopoint, bison, flex, gettext, libtool]
  # What Automake once generated would ask for that very version of it, so it is generated anew.
  build: >-
    if [ -f autogen.sh ]; then NOCONFIGURE=1 bash ./autogen.sh;
    elif [ -f Makefile.am ] || [ ! -f configure ]; then autoreconf --force --install; fi &&
    bash ./configure --disable-shared $CONFIGURE_FLAGS && make -j 2
  clean: [configure, /Makefile, /Makefile.in, aclocal.m4, autom4te.cache, libtool, ltmain.sh, test-driver, "*.trs"]
  build_files:
    "*.am": '@ADDED@|(?<!\S)-(l|L|I|std=|pthread|D_\w+_SOURCE)\S*'
    configure.ac: &checks '@ADDED@|\b(AC_CHECK_\w+|AC_SEARCH_LIBS|PKG_CHECK_MODULES)\([^)]*|AC_USE_SYSTEM_EXTENSIONS'
    configure.in: *checks
    configure: &none (?!)
    autogen.sh: *none
    "*.m4": *none
    test-driver: *none
    tap-driver.sh: *none
