echo hint $(cat k.txt)
