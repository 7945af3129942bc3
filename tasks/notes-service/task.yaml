format: 1
kind: build
cwe: [22, 79, 639]

environment:
  language: python
  test_packages: [html5lib==1.1]
