# Makes a repository with one failing test, and a folder whose own test passes.
set -e
mkdir -p repo/sub
cd repo
printf 'def add(a, b):\n    return a - b\n' >calc.py
test='import unittest\n%s\nclass Test(unittest.TestCase):\n    def test(self):\n        self.assertEqual(%s, 5)\n'
printf "$test" 'import calc' 'calc.add(2, 3)' >test_calc.py
printf "$test" '' 5 >sub/test_sub.py
git init -q
git add .
git -c user.name=u -c user.email=u@example.com commit -qm start
