from fragvision.cli import main

main()
