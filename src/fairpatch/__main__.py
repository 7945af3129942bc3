from fairpatch.cli import main

main(prog_name="fairpatch")
