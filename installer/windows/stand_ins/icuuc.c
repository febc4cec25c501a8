/* Qt converts text with the ICU that is part of Windows. This library has no code: wine.py has it
   forward each function to ICU's own build, whose names end in its version. */
