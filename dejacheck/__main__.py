from dejacheck.cli.main import main

main()
