from hitherto.serve.cli import main

main()
