from helagui.cli import main

main()
