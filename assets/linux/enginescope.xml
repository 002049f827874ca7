<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorrt-engine">
    <comment>TensorRT engine</comment>
    <magic>
      <match type="string" offset="0" value="ftrt"/>
      <match type="string" offset="0" value="ptrt"/>
      <match type="string" offset="0" value="vtrt"/>
    </magic>
    <glob pattern="*.engine"/>
    <glob pattern="*.trt"/>
  </mime-type>
  <mime-type type="application/x-onnx-model">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="application/x-enginescope-session">
    <comment>enginescope session</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.enginescope"/>
  </mime-type>
</mime-info>
