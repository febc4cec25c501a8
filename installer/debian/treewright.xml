<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-treewright">
    <comment>Treewright project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="treewright"/>
    <glob pattern="*.treewright"/>
  </mime-type>
</mime-info>
