# Settings that all tasks in this folder share.

# No network at any time, so that Harbor runs these tasks without pulling its helper images.
# For an agent that Harbor installs in the container, use `network: policy`.
network: offline

splits:
  public:
    - h11-chunk-ending
    - jinja2-sandbox-format
    - jinja2-xmlattr
    - minimist-prototype-pollution
    - notes-service
    - pyyaml-full-loader
    - ujson-lone-surrogates
    - urllib3-redirect-credentials
    - waitress-header-padding
