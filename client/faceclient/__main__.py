from faceclient.cli import main

main()
