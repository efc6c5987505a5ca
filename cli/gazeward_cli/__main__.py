from gazeward_cli.main import main

main()
