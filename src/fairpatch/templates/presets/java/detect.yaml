markers: [pom.xml, build.gradle, build.gradle.kts, build.xml]
suffixes: [.java]
tests: ["test/*.java", "tests/*.java"]
probe: java/scaffold/probe.java

layouts:
  - name: Maven
    when: {pom.xml: ''}
    run: java-project maven-test $REPORT
    report: junit
  - name: JUnit, without a build tool
    run: java-project test $REPORT
    report: junit
    apt: [junit4, junit5]
    notes: ["With no pom.xml nothing is fetched. Put the project's libraries in `apt`, and their jars in CLASSPATH."]
